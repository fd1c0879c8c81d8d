from good import requests, write

for request in requests():
    write(b'{"id":%d,"action":"\xff\xfe"}\n' % request["id"])
