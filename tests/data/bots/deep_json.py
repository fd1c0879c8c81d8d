from good import requests, write

for request in requests():
    write(b'{"id":%d,"action":%b%b}\n' % (request["id"], b"[" * 100_000, b"]" * 100_000))
