import sys

from good import answer, requests

for request in requests():
    sys.stderr.write(("x" * 999 + "\n") * 1000)
    answer(request)
