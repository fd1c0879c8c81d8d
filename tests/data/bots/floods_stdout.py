from good import requests, write

for _ in requests():
    while True:
        write(b"all work and no play\n" * 4096)
