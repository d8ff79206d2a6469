# Confined grading from macOS or Windows. See docs/instructors/windows-and-macos.md.
FROM python:3.11-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

COPY . /tmp/kit
RUN pip install --no-cache-dir /tmp/kit && rm -rf /tmp/kit

# The grader stays root, so that it can run each student's code as a user who owns nothing.
WORKDIR /course
ENTRYPOINT ["autograder"]
CMD ["--help"]
