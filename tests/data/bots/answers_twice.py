from good import answer, requests

for request in requests():
    answer(request)
    answer(request)
