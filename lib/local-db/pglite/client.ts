import type { Socket } from "node:net";
import type { Settings } from "./backend";
import { bodyOf, message, stringAt, typeOf } from "./wire";

const LISTEN = /^\s*(un)?listen\s+(?:"((?:[^"]|"")+)"|([^\s;]+))/i;
const COPY_IN = /^\s*copy\b[^;]*\bfrom\s+stdin\b/is;
// PGlite cannot wait for the rows in the middle of a statement.
const REFUSE_COPY = `do $$ begin raise feature_not_supported using message = 'PGlite cannot COPY FROM STDIN'; end $$`;
/** Query, Sync and Flush: the messages after which a client waits for an answer. */
const LAST_OF_REQUEST = "QSH";

/** What one connection has that the shared backend must keep apart from the others'. */
export class Client {
  readonly channels = new Set<string>();
  /** Its prepared statements, by their names in the backend. */
  readonly statements = new Set<string>();
  /** Whole requests that wait for the backend. */
  readonly requests: Buffer[][] = [];
  private unfinished: Buffer[] = [];

  constructor(
    readonly socket: Socket,
    private readonly number: number,
    public settings: Settings,
  ) {}

  receive(sent: Buffer): void {
    this.unfinished.push(this.translate(sent));
    if (!LAST_OF_REQUEST.includes(typeOf(sent))) return;
    this.requests.push(this.unfinished);
    this.unfinished = [];
  }

  private translate(sent: Buffer): Buffer {
    const [type, body] = [typeOf(sent), bodyOf(sent)];
    if (type === "Q") return message(type, this.vet(stringAt(body, 0)[0]));
    if (type === "P") {
      const [name, textAt] = stringAt(body, 0);
      const [text, restAt] = stringAt(body, textAt);
      if (name) this.statements.add(this.own(name));
      return message(type, this.own(name), this.vet(text), body.subarray(restAt));
    }
    if (type === "B") {
      const [portal, nameAt] = stringAt(body, 0);
      const [name, restAt] = stringAt(body, nameAt);
      return message(type, portal, this.own(name), body.subarray(restAt));
    }
    if ((type === "D" || type === "C") && typeOf(body) === "S") {
      return message(type, body.subarray(0, 1), this.own(stringAt(body, 1)[0]));
    }
    if (!"DCESH".includes(type))
      throw new Error(`a message of type ${JSON.stringify(type)} is not supported`);
    return sent;
  }

  private own(statement: string): string {
    return statement && `${this.number}:${statement}`;
  }

  private vet(text: string): string {
    const listen = LISTEN.exec(text);
    if (!listen) return COPY_IN.test(text) ? REFUSE_COPY : text;
    const [, stop, quoted, bare = ""] = listen;
    const channel = quoted?.replaceAll('""', '"') ?? bare.toLowerCase();
    if (!stop) {
      this.channels.add(channel);
      return text;
    }
    if (channel === "*") this.channels.clear();
    else this.channels.delete(channel);
    // The backend goes on listening, for the other clients.
    return "do $$ begin end $$";
  }
}
