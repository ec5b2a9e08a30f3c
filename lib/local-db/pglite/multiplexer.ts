import { messageOf } from "../../model/errors";
import type { Backend } from "./backend";
import type { Client } from "./client";
import { bodyOf, fatal, message, stringAt, typeOf } from "./wire";

const CHANGES_SETTINGS = /^(SET|RESET|DISCARD)\b/;

/**
 * Gives the one backend to one client at a time, until that client is idle outside a transaction.
 *
 * @electric-sql/pglite-socket 0.3.4 cannot stand in for this. It interleaves the messages of different clients'
 * statements, shares their prepared statements and settings, passes no notification between them, and asks no password.
 */
export class Multiplexer {
  private readonly clients = new Set<Client>();
  /** In order of arrival. */
  private readonly waiting = new Set<Client>();
  private readonly chores: (() => void)[] = [];
  private holder: Client | undefined;
  private holderChangedSettings = false;
  private eviction: NodeJS.Timeout | undefined;

  /** `patienceMs`: how long a silent client may keep its transaction open while others wait. */
  constructor(
    private readonly backend: Backend,
    private readonly patienceMs: number,
  ) {}

  join(client: Client): void {
    this.clients.add(client);
  }

  /** Call it when a client has received messages. */
  serve(client: Client): void {
    if (client.requests.length > 0 && this.clients.has(client)) this.waiting.add(client);
    this.run();
  }

  leave(client: Client): void {
    this.drop(client);
    this.run();
  }

  /** Runs `chore` while no client has the backend. */
  whenFree(chore: () => void): void {
    this.chores.push(chore);
    this.run();
  }

  closeAll(): void {
    for (const client of this.clients) this.drop(client, fatal("57P01", "the database is shutting down"));
    this.chores.length = 0;
  }

  private run(): void {
    for (;;) {
      if (!this.holder) for (const chore of this.chores.splice(0)) chore();
      const client = this.holder ?? this.waiting.values().next().value;
      const request = client?.requests.shift();
      if (!client || !request) break;
      this.waiting.delete(client);
      try {
        this.answer(client, request);
        if (client.requests.length > 0) this.waiting.add(client);
      } catch (error) {
        this.drop(client, fatal("22023", messageOf(error)));
      }
    }
    if (this.holder && this.waiting.size > 0)
      this.eviction ??= setTimeout(() => this.evict(), this.patienceMs);
  }

  private answer(client: Client, request: Buffer[]): void {
    this.stayEviction();
    if (!this.holder) this.backend.adopt(client.settings);
    this.holder = client;

    const reply: Buffer[] = [];
    let ready: Buffer | undefined;
    for (const each of this.backend.send(request)) {
      const type = typeOf(each);
      if (type === "Z") ready = each;
      else if (type === "A") this.notify(each);
      else reply.push(each);
      if (type === "C" && CHANGES_SETTINGS.test(bodyOf(each).toString())) this.holderChangedSettings = true;
    }
    // After an error PGlite says that it is ready once too often, even to a Flush.
    if (request.some((each) => typeOf(each) === "H")) ready = undefined;
    client.socket.write(Buffer.concat(ready ? [...reply, ready] : reply));

    if (!ready || bodyOf(ready).toString() !== "I") return;
    if (this.holderChangedSettings) client.settings = this.backend.readSettings();
    this.release();
  }

  private notify(notification: Buffer): void {
    const [channel] = stringAt(bodyOf(notification), 4);
    for (const { channels, socket } of this.clients) if (channels.has(channel)) socket.write(notification);
  }

  private evict(): void {
    const cause = `the transaction was idle for ${this.patienceMs / 1000} s, and on PGlite it blocks everyone else`;
    if (this.holder) this.drop(this.holder, fatal("25P03", cause));
    this.run();
  }

  private drop(client: Client, lastWords?: Buffer): void {
    if (!this.clients.delete(client)) return;
    client.socket.end(lastWords ?? "");
    this.waiting.delete(client);
    if (this.holder === client) {
      this.backend.rollBack();
      this.release();
    }
    const closes = [...client.statements].map((name) => message("C", Buffer.from("S"), name));
    if (closes.length > 0) this.chores.push(() => void this.backend.send([...closes, message("S")]));
  }

  private release(): void {
    this.stayEviction();
    this.holder = undefined;
    this.holderChangedSettings = false;
  }

  private stayEviction(): void {
    clearTimeout(this.eviction);
    this.eviction = undefined;
  }
}
