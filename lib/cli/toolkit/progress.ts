import { formatCount } from "../../model/text/words";

const REDRAW_MS = 100;
const NEW_LINE_MS = 2000;

/** On standard error: one line that is redrawn on a terminal, and a line now and then in a log. */
export class Progress {
  private last: { doing: string; at: number } | undefined;

  /** "Killing jobs: 500 of 2,000 (25%)" */
  readonly show = (doing: string, done: number, total: number): void => {
    const [{ isTTY }, at] = [process.stderr, performance.now()];
    const tooSoon = doing === this.last?.doing && at - this.last.at < (isTTY ? REDRAW_MS : NEW_LINE_MS);
    if (done >= total || tooSoon) return;
    this.last = { doing, at };
    const line = `${doing}: ${formatCount(done)} of ${formatCount(total)} (${Math.floor((100 * done) / total)}%)`;
    process.stderr.write(isTTY ? `\r\x1b[K${line}` : `${line}\n`);
  };

  /** Call it before printing anything else. */
  readonly clear = (): void => {
    if (process.stderr.isTTY && this.last) process.stderr.write("\r\x1b[K");
    this.last = undefined;
  };
}
