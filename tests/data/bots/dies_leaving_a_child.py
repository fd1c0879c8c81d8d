import os

from good import requests

for _ in requests():
    os.system("sleep 1000 &")
    os._exit(3)
