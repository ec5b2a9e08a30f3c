const INTRODUCTION = /\b(tasks?|jobs? of) /gi;
const JOINT = /^(, | and )/;
const NAME_GOES_ON = /^[.:/]?[\p{L}\p{N}_-]/u;

/**
 * Cuts a text so that the parts at odd places are names of tasks. A name counts only after "task" or "job of", or in a list
 * that follows those, since a task may be called "report" or "default".
 */
export function splitAtTasks(text: string, names: readonly string[]): string[] {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const parts: string[] = [];
  let done = 0;
  for (const { index, 0: word } of text.matchAll(INTRODUCTION)) {
    for (let at = index + word.length; at > done;) {
      const rest = text.slice(at);
      const name = longestFirst.find(
        (each) => rest.startsWith(each) && !NAME_GOES_ON.test(rest.slice(each.length)),
      );
      if (name === undefined) break;
      parts.push(text.slice(done, at), name);
      done = at + name.length;
      at = done + (JOINT.exec(text.slice(done))?.[0].length ?? 0);
    }
  }
  return [...parts, text.slice(done)];
}
