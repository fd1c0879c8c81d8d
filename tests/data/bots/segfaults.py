import os
import signal

from good import requests

for _ in requests():
    os.kill(os.getpid(), signal.SIGSEGV)
