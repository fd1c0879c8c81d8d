import os
import time

from good import requests

for _ in requests():
    os.close(1)
    time.sleep(1000)
