import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import PostalMime, { type Email } from "postal-mime";
import { SMTPServer } from "smtp-server";
import type { Service } from "../runtime/service";

export interface Hook {
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  at: number;
  /** Undefined where a function answered. */
  status: number | undefined;
}

export interface WebhookReceiver extends Service {
  url: string;
  /** How a path answers, if not with 200. */
  answers: Map<string, number | ((response: ServerResponse) => void)>;
  requests(path: string): Hook[];
  /** The requests that it answered with 200. */
  accepted(path: string): Hook[];
}

/** A real HTTP server on loopback that keeps every request. */
export async function startWebhookReceiver(): Promise<WebhookReceiver> {
  const hooks: Hook[] = [];
  const answers: WebhookReceiver["answers"] = new Map();
  const server = createServer((request, response) => {
    const { url: path = "", headers } = request;
    buffer(request).then(
      (body) => {
        const answer = answers.get(path) ?? 200;
        hooks.push({
          path,
          headers,
          body,
          at: Date.now(),
          status: typeof answer === "number" ? answer : undefined,
        });
        if (typeof answer === "number") response.writeHead(answer).end(answer < 300 ? "" : "Not today");
        else answer(response);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const requests = (path: string): Hook[] => hooks.filter((hook) => hook.path === path);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    answers,
    requests,
    accepted: (path) => requests(path).filter(({ status }) => status === 200),
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

export interface MailReceiver extends Service {
  url: string;
  /** The reply code for a recipient's address, or under "DATA" for any whole message. */
  refusals: Map<string, number>;
  /** What was accepted for an address. `recipients` is the envelope's. */
  mailTo(address: string): (Email & { recipients: string[] })[];
}

/** A real SMTP server on loopback. */
export async function startMailReceiver(): Promise<MailReceiver> {
  const mails: ReturnType<MailReceiver["mailTo"]> = [];
  const refusals = new Map<string, number>();
  const refusal = (what: string): Error | null =>
    refusals.has(what)
      ? Object.assign(new Error(`No thank you to ${what}`), { responseCode: refusals.get(what) })
      : null;
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ username }, _session, done) => done(refusal("AUTH"), { user: username }),
    onRcptTo: ({ address }, _session, done) => done(refusal(address)),
    onData(stream, { envelope }, done): void {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      buffer(stream)
        .then((raw) => PostalMime.parse(raw))
        .then((mail) => {
          if (!refusals.has("DATA")) mails.push({ ...mail, recipients });
          done(refusal("DATA"));
        }, done);
    },
  });
  server.on("error", () => {});
  const socket = server.listen(0, "127.0.0.1");
  await once(socket, "listening");
  return {
    url: `smtp://127.0.0.1:${(socket.address() as AddressInfo).port}`,
    refusals,
    mailTo: (address) => mails.filter(({ recipients }) => recipients.includes(address)),
    stop: () => new Promise((resolve) => server.close(() => resolve())),
  };
}
