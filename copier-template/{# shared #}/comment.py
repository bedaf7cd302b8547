import base64
import json
import os
import re
import sys
from itertools import count
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

env = os.environ
ISSUES = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/issues"
COMMENTS = f"{ISSUES}/{env['NUMBER']}/comments"
MARK = re.compile(r"<!-- warmstart: report of run (\d+) -->")


def call(method, url, **fields):
    data = json.dumps(fields).encode() if fields else None
    headers = {"Authorization": f"Bearer {env['TOKEN']}", "Content-Type": "application/json"}
    try:
        with urlopen(Request(url, data, headers, method=method), timeout=30) as reply:
            return json.loads(reply.read() or "null")
    except HTTPError as error:
        if error.code == 403:
            print("No comment: this run may not write one. The report is in the job summary.")
            sys.exit()
        if (method, error.code) != ("DELETE", 404):
            sys.exit(f"No comment: GitHub answered {error.code}. Run this job again.")
    except (URLError, TimeoutError) as error:
        sys.exit(f"No comment: {error}. Run this job again.")


def own_comments():
    for page in count(1):
        comments = call("GET", f"{COMMENTS}?per_page=100&page={page}")
        for comment in comments:
            author = (comment["user"] or {}).get("login")
            if author == "github-actions[bot]" and MARK.match(comment["body"]):
                yield comment
        if len(comments) < 100:
            return


data = base64.b64decode(env["REPORT"])
report = data.decode(errors="ignore") or "The gate could not judge this change. See its log."
if len(data) == 90_000 or len(report) > 65_000:
    report = f"This report is cut short. The job summary has all of it.\n\n{report[:65_000]}"
body = f"<!-- warmstart: report of run {env['GITHUB_RUN_ID']} -->\n\n{report}"

# Runs can overlap. So the oldest comment stays, with the report of the newest run.
if not (own := list(own_comments())):
    created = call("POST", COMMENTS, body=body)
    own = list(own_comments()) or [created]
body = max(body, *(each["body"] for each in own), key=lambda text: int(MARK.match(text)[1]))
if own[0]["body"] != body:
    call("PATCH", f"{ISSUES}/comments/{own[0]['id']}", body=body)
for extra in own[1:]:
    call("DELETE", f"{ISSUES}/comments/{extra['id']}")
