import time

from good import say

say(id=1)
time.sleep(1000)
