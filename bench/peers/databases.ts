import { connect, type Sql } from "../../db/connection";
import type { Contender, NewJob, Work } from "./contender";

const FILL_BATCH = 5000;

let templatesMade = 0;

export interface Database {
  url: string;
  sql: Sql;
}

/** Gives every run a database of its own: a copy of one that the library's own client has filled. */
export class Databases {
  private readonly serverUrl = process.env.SIGNALBOX_TEST_DATABASE_URL ?? "";
  private readonly admin = connect(this.serverUrl, { name: "bench", max: 1 });
  private readonly templates = new Map<string, string>();
  private readonly work: Work;
  private readonly backlog: () => NewJob[];

  constructor(work: Work, backlog: () => NewJob[] = () => []) {
    this.work = work;
    this.backlog = backlog;
  }

  async withCopy<T>(contender: Contender, use: (database: Database) => Promise<T>): Promise<T> {
    const template = this.templates.get(contender.library) ?? (await this.makeTemplate(contender));
    const name = `run_${process.pid}`;
    await this.admin.unsafe(`create database ${name} template ${template}`);
    // So that no run pays for the writes of the one before it.
    await this.admin`checkpoint`;
    globalThis.gc?.();
    const database = this.open(name);
    try {
      return await use(database);
    } finally {
      await database.sql.end();
      await this.drop(name);
    }
  }

  async close(): Promise<void> {
    for (const name of this.templates.values()) await this.drop(name);
    await this.admin.end();
  }

  /** Without force at first: a peer's pool that is still closing would throw. */
  private async drop(name: string): Promise<void> {
    await this.admin
      .unsafe(`drop database ${name}`)
      .catch(() => this.admin.unsafe(`drop database ${name} with (force)`));
  }

  private open(name: string): Database {
    const url = Object.assign(new URL(this.serverUrl), { pathname: `/${name}` }).href;
    return { url, sql: connect(url, { name: "bench", max: 1 }) };
  }

  private async makeTemplate(contender: Contender): Promise<string> {
    const name = `template_${process.pid}_${++templatesMade}`;
    await this.admin.unsafe(`create database ${name}`);
    this.templates.set(contender.library, name);
    const { url, sql } = this.open(name);
    await contender.install(url, this.work);
    // Made each time and not kept, or collecting this heap would take CPU from the runs.
    const backlog = this.backlog();
    const producer = await contender.producer(url, 2);
    for (let from = 0; from < backlog.length; from += FILL_BATCH)
      await producer.addMany(backlog.slice(from, from + FILL_BATCH));
    await producer.close();
    // Every planner gets true statistics of a backlog. Those of an empty table would mislead it.
    if (backlog.length > 0) await sql.unsafe(`vacuum analyze ${contender.table}`);
    await sql.end();
    return name;
  }
}
