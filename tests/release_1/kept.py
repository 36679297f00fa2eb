"""What record.py and the tests share: how fixtures are kept, and how a recorded request is sent."""

import gzip
import hashlib
import json
import tarfile
from pathlib import Path

STORED = Path(__file__).parent / "stored"
"""What a user of release 1 has on disk."""
RECORDED = Path(__file__).parent / "recorded"
"""What release 1 made of it."""
STUDIES = ("analogy", "verification")
SITES = (*STUDIES, "psiturk")
LARGE_BYTES = 4000
PACKED = ".packed.gz"


def recruiter_id(name):
    """In the form of Prolific's, since it pays no other."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def pack(name, files):
    """Compresses large files, and any .gitignore, which would hide the database beside it from git."""
    for path, content in files.items():
        if len(content) > LARGE_BYTES or path.endswith(".gitignore"):
            path, content = path + PACKED, gzip.compress(content, mtime=0)
        write_files(STORED / name, {path: content})


def stored_files(name):
    files = files_in(STORED / name)
    assert files, f"{STORED / name} is missing"
    return {
        path.removesuffix(PACKED): gzip.decompress(content) if path.endswith(PACKED) else content
        for path, content in files.items()
    }


def copy_of(name, parent, without=()):
    """Opening a database migrates it, so no test may open a fixture where it lies."""
    files = stored_files(name)
    return write_files(parent / name, {path: files[path] for path in files if not path.startswith(without)})


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_bytes())


def recorded_files(name):
    with tarfile.open(RECORDED / f"{name}.tar.gz") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def send(app, request):
    """As a browser would, but with only the token or cookie that the request itself names."""
    options = {name: request[name] for name in ("method", "headers", "json", "data") if name in request}
    return app.test_client(use_cookies=False).open(request["path"], **options)
