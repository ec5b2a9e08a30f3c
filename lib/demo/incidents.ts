import type { Queryable } from "../../db/connection";
import { takeLock } from "../../db/locks";
import { CLOSED_MAILBOX } from "./outside/mail-server";

const FAULTS = [
  ["network", "VPN drops every few minutes"],
  ["network", "No Wi-Fi in the loading bay"],
  ["network", "Video calls freeze on the third floor"],
  ["hardware", "Label printer jams"],
  ["hardware", "Laptop does not wake from sleep"],
  ["access", "Locked out after a password change"],
  ["access", "New starter cannot open the shared drive"],
  ["database", "Month-end query times out"],
  ["database", "Replica is 20 minutes behind"],
  ["software", "Invoices export with the wrong VAT"],
  ["software", "Checkout page shows an error"],
] as const;
const DEPARTMENTS = ["sales", "finance", "warehouse", "legal", "support", "marketing"];
const PRIORITIES = [1, 2, 2, 3, 3, 3, 4, 4];
const BOUNCING_SHARE = 0.015;
const PAST_INCIDENTS = 40;

function anyOf<T>(choices: readonly T[]): T {
  return choices[Math.floor(Math.random() * choices.length)] as T;
}

export function newIncident(): { title: string; category: string; priority: number; caller: string } {
  const [category, title] = anyOf(FAULTS);
  const caller = Math.random() < BOUNCING_SHARE ? CLOSED_MAILBOX : `${anyOf(DEPARTMENTS)}@desk.example`;
  return { title, category, priority: anyOf(PRIORITIES), caller };
}

export async function openIncident(sql: Queryable): Promise<void> {
  await sql`insert into incident ${sql(newIncident())}`;
}

/** On the first start, makes the table with enough past incidents for a drill. No rule is installed yet. */
export async function createIncidentTable(tx: Queryable): Promise<void> {
  await takeLock(tx, "demo");
  if ((await tx`select where to_regclass('public.incident') is not null`).length) return;
  await tx`
    create table public.incident (
      id bigint generated always as identity (start with 10001) primary key,
      number text generated always as ('INC' || id::text) stored,
      title text not null,
      category text not null,
      priority integer not null,
      state text not null default 'new',
      caller text not null,
      team text,
      asset text,
      problem text,
      breached boolean not null default false,
      opened_at timestamptz not null default now(),
      sla_due_at timestamptz,
      resolved_at timestamptz
    )`;
  for (let count = 0; count < PAST_INCIDENTS; count++) await openIncident(tx);
  await tx`update incident set state = 'closed', team = 'Applications', resolved_at = now()`;
}
