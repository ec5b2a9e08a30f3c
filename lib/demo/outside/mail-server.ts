import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { SMTPServer } from "smtp-server";
import type { Service } from "../../runtime/service";
import { readStart, type Inbox } from "./inbox";
import { readMail } from "./read-mail";

/** Mail to it bounces, which is where the demo's failed jobs come from. */
export const CLOSED_MAILBOX = "old-branch@desk.example";

/** Mail to the branch offices, which only a drill sends. */
export const BRANCH_DOMAIN = "@branches.desk.example";

export interface MailServer extends Service {
  url: string;
  refusesBranches: boolean;
}

const GREYLISTED_SHARE = 0.05;

function refusal(responseCode: number, message: string): Error {
  return Object.assign(new Error(message), { responseCode });
}

/** An SMTP server on loopback that relays nothing. Now and then it asks the sender to try again. */
export async function startMailServer(inbox: Inbox): Promise<MailServer> {
  const server = new SMTPServer({
    disabledCommands: ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 100,
    onRcptTo({ address }, _session, done): void {
      if (mail.refusesBranches && address.endsWith(BRANCH_DOMAIN))
        return done(refusal(451, "The branches' relay is down"));
      done(address === CLOSED_MAILBOX ? refusal(550, `No such mailbox: ${address}`) : null);
    },
    onData(stream, { envelope }, done): void {
      const to = envelope.rcptTo.map(({ address }) => address).join(", ");
      readStart(stream)
        .then(async ({ bytes, text }) => {
          if (!to.endsWith(BRANCH_DOMAIN) && Math.random() < GREYLISTED_SHARE)
            throw refusal(451, "Greylisted, try again later");
          inbox.add({ type: "email", to, bytes, ...(await readMail(text)) });
        })
        .then(() => done(), done);
    },
  });
  // A worker that is killed in mid-send resets its connection.
  server.on("error", () => {});
  const socket = server.listen(0, "127.0.0.1");
  await once(socket, "listening");
  let stopping: Promise<void> | undefined;
  const mail: MailServer = {
    refusesBranches: false,
    url: `smtp://127.0.0.1:${(socket.address() as AddressInfo).port}`,
    stop: () => (stopping ??= new Promise((resolve) => server.close(() => resolve()))),
  };
  return mail;
}
