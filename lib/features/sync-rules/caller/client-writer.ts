import { applicationTransaction, type Sql } from "../../../../db/connection";
import { validate } from "../../../model/validate";
import type { Service } from "../../../runtime/service";
import { writeSchema, type Row, type WriteInput, type WritePayload, type Written } from "../model/write";
import { explainRefusal, RowWrite } from "../transaction/row-write";
import { readTable } from "../transaction/table";
import { payloadOf } from "./request-write";
import { Writer } from "./writer";

const CLOSE_GRACE_MS = 5000;

export interface ClientWriter extends Service {
  write(input: WriteInput): Promise<Written>;
}

/** A table with no sync rule needs no semaphore, so the client writes it with its own connection and rights. */
function writeDirectly(sql: Sql, request: WritePayload): Promise<Written> {
  return applicationTransaction(sql, async (tx) => {
    const row = new RowWrite(tx, await readTable(tx, request.table), request);
    await row.lock();
    return { record: JSON.parse(await row.store()) as Row, id: null };
  }).catch(explainRefusal);
}

export function clientWriter(sql: Sql, databaseUrl: string): ClientWriter {
  const writer = new Writer(sql, databaseUrl);
  return {
    async write(input): Promise<Written> {
      const write = validate(writeSchema, input);
      return (await writer.write(write)) ?? writeDirectly(sql, payloadOf(write));
    },
    stop: () => writer.stop(CLOSE_GRACE_MS),
  };
}
