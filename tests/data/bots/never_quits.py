import signal
import time

from good import play

signal.signal(signal.SIGTERM, signal.SIG_IGN)
play()
time.sleep(1000)
