"""An export as one file, so that its tables are all of the same instant."""

import io
import threading
import zipfile
from datetime import UTC, datetime

from flask import Response, send_file
from werkzeug.utils import secure_filename

from experiment.refusals import Refused
from experiment.sites.base import Site
from experiment.store.database import Database
from stimuli.support.errors import UserError


class Downloads:
    def __init__(self, site: Site, database: Database) -> None:
        self._site, self._database = site, database
        self._exporting = threading.Lock()

    def archive(self, format: str, recruiter_ids: bool) -> Response:
        if format not in self._site.formats:
            raise Refused(400, f"This study can be downloaded as {' or '.join(self._site.formats)}.")
        # One at a time, which leaves the server's other threads to participants.
        if not self._exporting.acquire(blocking=False):
            raise Refused(429, "Another download is being prepared. Try again in a moment.")
        try:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in self._site.export(self._database, format, recruiter_ids).files.items():
                    archive.writestr(name, text)
        except UserError as error:
            raise Refused(400, error.message) from error
        finally:
            self._exporting.release()
        content.seek(0)
        stem = secure_filename(self._site.title.lower())[:60] or "study"
        name = f"{stem}-{datetime.now(UTC):%Y%m%d-%H%M}{'-with-recruiter-ids' if recruiter_ids else ''}.zip"
        return send_file(content, "application/zip", as_attachment=True, download_name=name)
