from models.commands import predict

predict(prog_name="python -m models")
