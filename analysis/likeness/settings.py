from stimuli.settings import Section


class LikenessSettings(Section):
    """Keys of [analysis]."""
