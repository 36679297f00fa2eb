from stimuli.commands import lists

lists(prog_name="python -m stimuli")
