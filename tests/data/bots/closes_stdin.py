import os
import time

from good import say

input()
os.close(0)
say(id=1)
time.sleep(1000)
