import os

from good import play

os.system("(sleep 1000 &) &")
play()
