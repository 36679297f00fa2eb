from stimuli.settings import Section


class MixedSettings(Section):
    """Keys of [analysis]."""
