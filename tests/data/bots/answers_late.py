import time

from good import answer, requests

for request in requests():
    time.sleep(request["time"]["move_ms"] / 1000 + 5)
    answer(request)
