// Runs in Python's worker, through whose postMessage goes all that Python shows. The page is far
// slower than Python, so a cell's output is cut at a limit, and Python waits when it is far ahead.
// It gives a function that says whether the output of a request has been cut.
(files) => {
  const MOST = { lines: 5_000, characters: 200_000, outputs: 500, bytes: 20_000_000 };
  const CUT =
    "\nToo much output, so the rest is cut. A cell may print 5,000 lines or 200,000 characters, and show" +
    " 500 things or 20 MB.\nIf it is in a loop that never ends, press the stop button (■) in the toolbar.\n";
  const LONGEST_ERROR = 10_000; // characters of each part of a traceback
  const BATCH = { first: 40, later: 5 }; // a request's messages between waits for the page

  const post = self.postMessage.bind(self);
  let request, left, stream, isCut;
  let sent = 0;

  const startAfresh = () => {
    [left, stream, isCut] = [{ ...MOST }, null, false];
  };

  // The page answers for the drive, so a look at that lasts until the page has a moment free.
  // Waiting twice as long again leaves most of its time to the student, on any device.
  const waitForThePage = () => {
    if (++sent < BATCH.first || sent % BATCH.later) return;
    const began = performance.now();
    try {
      files.stat("/drive");
    } catch {} // there is none in some private windows
    const until = performance.now() + Math.max(30, 2 * (performance.now() - began));
    while (performance.now() < until);
  };

  // As much of the text as there is room for.
  const fitting = (text) => {
    const kept = text.slice(0, left.characters).split(/(?<=\n)/, left.lines).join("");
    left.characters -= kept.length;
    left.lines -= kept.split("\n").length - 1;
    isCut ||= kept.length < text.length;
    return kept;
  };

  const send = (message) => {
    waitForThePage();
    post({ _kernelMessage: message });
  };

  const show = (message) => {
    const { bundle, parentHeader } = message;
    const goesOn = bundle.name && bundle.name === stream; // the page joins these into one
    stream = bundle.name;
    if (bundle.name) bundle.text = fitting(String(bundle.text));
    else if (bundle.data["text/plain"]) bundle.data["text/plain"] = fitting(String(bundle.data["text/plain"]));
    if (!goesOn) left.outputs -= 1;
    left.bytes -= JSON.stringify(bundle.data ?? "").length;
    if (left.outputs < 0 || left.bytes < 0) isCut = true;
    else if (goesOn) post({ _kernelMessage: message });
    else send(message);
    if (isCut) send({ type: "stream", parentHeader, bundle: { name: "stderr", text: CUT }, isCut });
  };

  const shortened = (text) => (text.length > LONGEST_ERROR ? `${text.slice(0, LONGEST_ERROR)}… (cut)` : text);

  self.postMessage = (data, ...more) => {
    const message = data?._kernelMessage;
    if (!message) {
      if (data?._logMessage) waitForThePage();
      return post(data, ...more);
    }
    const { type, bundle, parentHeader } = message;
    if (!left || parentHeader?.msg_id !== request) {
      [request, sent] = [parentHeader?.msg_id, 0];
      startAfresh();
    }
    if (["stream", "display_data", "execute_result"].includes(type)) {
      if (!isCut && bundle.text !== "") show(message);
      return;
    }
    if (type === "clear_output") startAfresh();
    if (type === "execute_error") {
      bundle.evalue = shortened(bundle.evalue);
      bundle.traceback = bundle.traceback.map(shortened);
    }
    send(message);
  };

  return (id) => isCut && id === request;
};
