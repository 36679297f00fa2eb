from experiment.commands import serve

serve(prog_name="python -m experiment")
