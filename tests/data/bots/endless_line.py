from good import requests, write

for _ in requests():
    while True:
        write(b"x" * 65536)
