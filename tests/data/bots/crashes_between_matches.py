from good import answer, messages

for message in messages():
    if message["type"] == "match_end":
        break
    if "id" in message:
        answer(message)
