"""Made-up credentials, put together at run time so that no scanner trips on this repository."""

import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def armour(word):
    return f"-----{word} RSA PRIVATE" + " KEY-----"


GITHUB_TOKEN = "ghp" + "_" + noise(36)
PRIVATE_KEY = "\n".join([armour("BEGIN"), noise(64), noise(63) + "/", "Zm9v==", armour("END")])
