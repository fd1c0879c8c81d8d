import sys

from good import answer, requests

for request in requests():
    if request["view"]["tricks"]:
        sys.exit("\x1b[31mout of ideas\x1b]0;title\x07")
    answer(request)
