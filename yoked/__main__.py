from yoked.cli import main

main(prog_name="yoked")
