import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import PostalMime, { type Email } from "postal-mime";
import { SMTPServer } from "smtp-server";
import type { Service } from "../runtime/service";
import type { Certificate } from "./certificate";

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
export async function startWebhookReceiver(tls?: Certificate): Promise<WebhookReceiver> {
  const hooks: Hook[] = [];
  const answers: WebhookReceiver["answers"] = new Map();
  const listener: RequestListener = (request, response) => {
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
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const requests = (path: string): Hook[] => hooks.filter((hook) => hook.path === path);
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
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
  /** Each login that it was sent, and whether TLS covered it. */
  logins: { password?: string | null; secure: boolean }[];
  /** Each recipient that it was asked to take. */
  asked: string[];
  /** What was accepted for an address. `recipients` is the envelope's. */
  mailTo(address: string): (Email & { recipients: string[] })[];
}

/** A real SMTP server on loopback. With a certificate it offers STARTTLS. */
export async function startMailReceiver(tls?: Certificate): Promise<MailReceiver> {
  const mails = new Map<string, ReturnType<MailReceiver["mailTo"]>>();
  const refusals = new Map<string, number>();
  const logins: MailReceiver["logins"] = [];
  const asked: string[] = [];
  const refusal = (what: string): Error | null =>
    refusals.has(what)
      ? Object.assign(new Error(`No thank you to ${what}`), { responseCode: refusals.get(what) })
      : null;
  const server = new SMTPServer({
    ...(tls ? { key: tls.key, cert: tls.cert } : { disabledCommands: ["STARTTLS"] }),
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password }, { secure }, done): void {
      logins.push({ password, secure });
      done(refusal("AUTH"), { user: username });
    },
    onRcptTo({ address }, _session, done): void {
      asked.push(address);
      done(refusal(address));
    },
    onData(stream, { envelope }, done): void {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      buffer(stream)
        .then((raw) => PostalMime.parse(raw))
        .then((mail) => {
          if (!refusals.has("DATA"))
            for (const to of new Set(recipients))
              mails.set(to, [...(mails.get(to) ?? []), { ...mail, recipients }]);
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
    logins,
    asked,
    mailTo: (address) => mails.get(address) ?? [],
    stop: () => new Promise((resolve) => server.close(() => resolve())),
  };
}
