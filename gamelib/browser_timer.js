// Pyodide keeps reading place 0 of its "interrupt buffer", for the number of a signal to raise.
// Another thread is meant to write there. This one works the number out whenever it is read.
(signal, milliseconds) => {
  let due = 0;
  return {
    get 0() {
      const now = performance.now();
      if (now < due) return 0;
      due = now + milliseconds;
      return signal;
    },
    set 0(handled) {},
  };
};
