"""A Canvas on loopback, and a second server for its files.

It follows these parts of instructure/canvas-lms: SubmissionsApiController#index, #show and #update,
SubmissionCommentsApiController#create_file, LatePolicyController#show, the serializers in
lib/api/v1, Submission#apply_late_policy, Assignment#save_grade_to_submission and
#update_submission, and doc/api/file_uploads.md.
"""

import email
import itertools
import json
import math
import re
import secrets
import threading
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "7~stand-in-token"
DUE = "2020-03-04T17:00:00Z"
ASSIGNMENT = "/api/v1/courses/12/assignments/345"
PAGE = 2  # whatever is asked for, since a site may set its own limit


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        canvas, body = self.server.canvas, self.rfile.read(int(self.headers["Content-Length"] or 0))
        line = f"{self.command} {self.path}"
        canvas.heard.append((self.server.origin, line, self.headers["Authorization"]))
        fault = canvas.fault_for(line)
        if fault == "stall":
            canvas.closing.wait(10)
            return
        reply = fault if isinstance(fault, tuple) else self.server.route(self, body)
        if fault == "lose the reply":
            return
        status, content, headers = (*reply, {})[:3]
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for header in (headers | {"Content-Length": len(content)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "break off" else content)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class StandIn:
    def __init__(self):
        self.assignment = {
            "id": 345, "name": "Nim", "points_possible": 100.0, "grading_type": "points",
            "published": True, "group_category_id": None, "post_manually": False,
            "grade_group_students_individually": False, "anonymous_grading": False,
            "moderated_grading": False,
        }  # fmt: skip
        self.users, self.work, self.groups, self.files, self.names = {}, {}, {}, {}, {}
        self.percent_a_day = None  # no late policy
        self.heard, self.faults, self.bookmarks = [], [], {}
        self.ids, self.closing = itertools.count(9001), threading.Event()
        self.site, self.store = self.serve(self.route), self.serve(self.route_files)
        self.next_pages_at = self.site.origin
        self.uploads_redirect = True  # as S3 does. Canvas's own file service answers 201
        self.url = f"{self.site.origin}/courses/12/assignments/345"

    def serve(self, route):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.canvas, server.route = self, route
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def close(self):
        self.closing.set()
        for server in (self.site, self.store):
            server.shutdown()
            server.server_close()

    # What people do in Canvas

    def enrol(self, user, name, due=DUE, kind="student"):
        first, last = name.split()
        self.users[user] = {
            "id": user, "name": name, "sortable_name": f"{last}, {first}", "kind": kind,
            "sis_user_id": f"s{user}", "login_id": first.lower(),
        }  # fmt: skip
        empty = "submitted_at submission_type attempt entered_score excused late_policy_status"
        self.work[user] = dict.fromkeys([*empty.split(), "posted_at"]) | {
            "user_id": user, "cached_due_date": due, "grade_matches_current_submission": True,
            "submission_comments": [], "submission_history": [],
        }  # fmt: skip

    def team(self, name, *members):
        self.assignment["group_category_id"] = 8
        self.groups[next(self.ids)] = name, members

    def partners(self, user):
        return next((who for _, who in self.groups.values() if user in who), [user])

    def submit(self, user, files, at="2020-03-04T12:00:00Z", kind="online_upload"):
        attempt = {"submitted_at": at, "submission_type": kind}
        attempt["attachments"] = [self.attach(*file) for file in files.items()]
        for work in map(self.work.get, self.partners(user)):
            work["submission_history"].append(attempt)
            work |= attempt | {"attempt": len(work["submission_history"])}
            work["grade_matches_current_submission"] = work["entered_score"] is None
        return attempt["attachments"]

    def attach(self, name, content):
        self.files[file := next(self.ids)] = content
        url = f"{self.site.origin}/files/{file}/download?verifier=key-to-the-file"
        return {"id": file, "display_name": name, "size": len(content), "url": url}

    def fail(self, pattern, *faults):
        """The next requests that match meet these in turn: None, a reply, or a fault's name."""
        self.faults.append((pattern, list(faults)))

    def fault_for(self, line):
        return next((f.pop(0) for it, f in self.faults if f and re.search(it, line)), None)

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for _, line, _ in self.heard)

    def scores(self):
        shown = {user: self.shown(user, [])["score"] for user in self.work}
        return {user: score for user, score in shown.items() if score is not None}

    def files_for(self, user):
        comments = self.work[user]["submission_comments"]
        return [(self.names[it], self.files[it]) for c in comments for it in c["file_ids"]]

    # The API

    def shown(self, user, included):
        work = self.work[user] | {"user": self.users[user]}
        times = [work["submitted_at"], work["cached_due_date"]]
        submitted, due = map(datetime.fromisoformat, times if all(times) else [DUE, DUE])
        status, score = work["late_policy_status"], work["entered_score"]
        late = not work["excused"] and (status == "late" if status else submitted > due)
        taken = None
        if late and score is not None and self.percent_a_day:
            share = math.ceil((submitted - due) / timedelta(days=1)) * self.percent_a_day / 100
            taken = min(score, share * self.assignment["points_possible"])
        work |= {"late": late, "points_deducted": taken, "score": score and score - (taken or 0)}
        optional = {"submission_comments", "submission_history", "user"} - set(included)
        if not work.get("attachments"):
            optional.add("attachments")
        return {field: value for field, value in work.items() if field not in optional}

    def page(self, path, query, start, items):
        links = f'<{self.site.origin}{path}>; rel="first"'
        if start + PAGE < len(items):
            self.bookmarks[mark := secrets.token_hex(4)] = query, start + PAGE
            links += f',<{self.next_pages_at}{path}?page={mark}>; rel="next"'
        return 200, items[start : start + PAGE], {"Link": links}

    def route(self, request, body):
        path, query, start = urlsplit(request.path).path, parse_qs(urlsplit(request.path).query), 0
        if "page" in query:
            query, start = self.bookmarks[query["page"][0]]
        included, number = query.get("include[]", []), int(re.findall(r"\d+", path)[-1])
        if path == f"/files/{number}/download":
            return 302, b"", {"Location": f"{self.store.origin}/{number}"}
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"errors": [{"message": "Invalid access token."}]}
        if path == ASSIGNMENT:
            return 200, self.assignment
        if path == "/api/v1/courses/12/users":
            kinds = query.get("enrollment_type[]", ["student", "teacher"])
            users = [user for user in self.users.values() if user["kind"] in kinds]
            return self.page(path, query, start, users)
        if path == "/api/v1/courses/12/late_policy" and self.percent_a_day is not None:
            policy = {"late_submission_deduction_enabled": bool(self.percent_a_day)}
            return 200, {"late_policy": policy}
        if path == "/api/v1/group_categories/8/groups":
            groups = [{"id": group, "name": name} for group, (name, _) in self.groups.items()]
            return self.page(path, query, start, groups)
        if path == f"/api/v1/groups/{number}/users":
            return self.page(path, query, start, [self.users[u] for u in self.groups[number][1]])
        if path == f"{ASSIGNMENT}/submissions":
            return self.page(path, query, start, [self.shown(u, included) for u in self.work])
        if path == f"{ASSIGNMENT}/submissions/{number}":
            if request.command == "PUT":
                self.update(number, json.loads(body))
            return 200, self.shown(number, included)
        if path == f"{ASSIGNMENT}/submissions/{number}/comments/files":
            self.names[file := next(self.ids)] = json.loads(body)["name"]
            return 200, {"upload_url": f"{self.store.origin}/", "upload_params": {"key": str(file)}}
        if path in (f"/api/v1/files/{number}", f"/api/v1/files/{number}/create_success"):
            return 200, {"id": number}
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}

    def update(self, user, change):
        alone = self.assignment["grade_group_students_individually"]
        if grade := change.get("submission", {}).get("posted_grade"):
            for member in [user] if alone else self.partners(user):
                if member == user or not self.work[member]["excused"]:
                    self.work[member] |= {
                        "entered_score": float(grade), "excused": False,
                        "grade_matches_current_submission": True,
                        "posted_at": None if self.assignment["post_manually"] else DUE,
                    }  # fmt: skip
        if comment := change.get("comment"):
            made = {"id": next(self.ids), "comment": comment["text_comment"]} | comment
            for member in self.partners(user) if comment.get("group_comment") else [user]:
                self.work[member]["submission_comments"].append(made)

    def route_files(self, request, body):
        if request.command == "GET":
            file = request.path.strip("/")
            found = self.files.get(int(file)) if file.isdecimal() else None
            return (404, b"") if found is None else (200, found)
        kind = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        key, content = email.message_from_bytes(kind + body).get_payload()  # the file comes last
        self.files[file := int(key.get_payload())] = content.get_payload(decode=True)
        place = f"{self.site.origin}/api/v1/files/{file}"
        if self.uploads_redirect:
            return 303, b"", {"Location": f"{place}/create_success"}
        return 201, b"", {"Location": place}
