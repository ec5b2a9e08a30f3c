// The application that the manual's samples are part of. Only its types are used.
import type { Sql } from "postgres";
import { defineConfig, type Client, type JobContext, type Task } from "signalbox";

export {
  defineConfig,
  defineTask,
  PermanentError,
  type RulePayload,
  type Settled,
  type WorkItem,
} from "signalbox";

export declare const box: Client;
export declare const ctx: JobContext;
export declare const sql: Sql;
export declare const databaseUrl: string;
export declare const title: string;
export declare const tasks: Task[];
export declare const greet: Task<{ name: string }, { greeting: string }, "greet">;
export declare const notifyOwner: Task;
export declare const printLabel: Task<{ id: string }, { url: string }, "print-label">;
export declare const order: Task<{ id: string }, { url: string; amount: number }, "order">;
export declare function requireAdmin(request: Request): Promise<string>;
export declare function pay(orderId: string, key: string): Promise<{ id: string }>;
export declare function refund(chargeId: string): Promise<void>;
export declare function syncTenant(): void;
export declare function callPartner(): void;
export declare function ssh(host: string, command: string[]): Promise<string>;
export declare function salesCsv(region: string, until: string): Promise<string>;
export declare function choosePatch(host: string): Promise<string>;
export declare function getExport(id: string): Promise<{ done: boolean; url: string }>;
export declare function askForApproval(orderId: string, url: string): Promise<void>;

export default defineConfig({ tasks: [greet] });
