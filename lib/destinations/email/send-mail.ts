import { Readable } from "node:stream";
import { domainToASCII } from "node:url";
import { createTransport, type NodemailerError } from "nodemailer";
import { parseConnectionUrl } from "nodemailer/lib/shared";
import { isLoopback } from "../allowed-address";
import { deliveryError, networkCause, type DeliveryError } from "../delivery-error";
import { type Body, type Recipients, type Refusal } from "../model/declaration";
import { parseMailboxes, type Mailbox } from "./model/mailboxes";

export interface Mail {
  /** The same for every try at one message. It becomes the Message-ID. */
  id: string;
  to: Mailbox[];
  cc?: Mailbox[];
  /** They are in the envelope, and in no header. */
  bcc?: Mailbox[];
  replyTo?: Mailbox[];
  /** Recipients that have the message already. They stay in the header, and get no copy. */
  except?: readonly string[];
  /** What the try before this one was told. An address that was refused for good is not asked for again. */
  refused?: readonly Refusal[];
  subject: string;
  text: string;
  html?: string;
  attachment?: { filename: string; contentType: string; body: Body };
}

export interface SmtpSettings {
  url: string;
  from: string;
  connections: number;
  timeout: number;
}

export interface Mailer {
  /** Resolves with each recipient's fate. A fault that concerns the whole message is a delivery error. */
  send(mail: Mail, signal?: AbortSignal): Promise<Recipients>;
  close(): void;
}

const IDLE_CONNECTION_MS = 5000;

/** Why some recipients lack a mail. It is permanent only if every refusal is. */
export function refusalError({ accepted, refused }: Recipients): DeliveryError {
  const list = refused.map(({ address, message }) => `${address} (${message})`).join("; ");
  const share = `${refused.length} of ${refused.length + accepted.length} recipients`;
  return deliveryError(`The mail server refused ${share}: ${list}`, {
    cause: accepted.length ? "recipients-refused" : `smtp-${refused[0]?.code}`,
    permanent: refused.every(({ code }) => code >= 500),
  });
}

/** Whether the URL has a login that would cross a network. `service` and `proxy` lead away from its host. */
function exposesLogin({ auth, host = "", service, proxy }: ReturnType<typeof parseConnectionUrl>): boolean {
  return Boolean(auth) && (!isLoopback(host) || Boolean(service ?? proxy));
}

function mailError(error: NodemailerError, guardsLogin: boolean): DeliveryError {
  const { message, response, responseCode, code, originalCode, command } = error;
  if (guardsLogin && responseCode && responseCode >= 500 && (command === "STARTTLS" || command === "EHLO")) {
    return deliveryError(
      "The mail server does not offer STARTTLS, so the password was not sent. " +
        `Turn on TLS there, use smtps://, or take the login out of the URL. It answered ${response}`,
      { cause: "smtp-no-tls", permanent: true },
    );
  }
  if (!responseCode) {
    return deliveryError(`Cannot reach the mail server: ${message}`, {
      cause: networkCause(originalCode ?? code),
    });
  }
  return deliveryError(`The mail server answered ${response ?? responseCode}`, {
    cause: `smtp-${responseCode}`,
    permanent: responseCode >= 500,
  });
}

/** nodemailer lists recipients as it wrote them, with the domain in lower case and in ASCII. */
export function comparable(address: string): string {
  const at = address.lastIndexOf("@");
  const domain = address.slice(at + 1);
  return `${address.slice(0, at)}@${domainToASCII(domain) || domain}`.toLowerCase();
}

function outcomeOf(recipients: string[], earlier: Refusal[], errors: NodemailerError[] = []): Recipients {
  const [accepted, refused]: [string[], Refusal[]] = [[], [...earlier]];
  for (const address of recipients) {
    const error = errors.find(({ recipient = "" }) => comparable(recipient) === comparable(address));
    if (!error) accepted.push(address);
    else refused.push({ address, code: error.responseCode ?? 550, message: error.response ?? error.message });
  }
  return { accepted, refused };
}

export function createMailer(settings: SmtpSettings): Mailer {
  const [from] = parseMailboxes(settings.from);
  const server = parseConnectionUrl(settings.url);
  const guardsLogin = exposesLogin(server);
  const transport = createTransport({
    pool: true,
    maxConnections: settings.connections,
    // The job's retries decide when to try again.
    maxRequeues: 0,
    idleTimeout: IDLE_CONNECTION_MS,
    connectionTimeout: settings.timeout,
    greetingTimeout: settings.timeout,
    socketTimeout: settings.timeout,
    disableFileAccess: true,
    disableUrlAccess: true,
    ...server,
    // Last, so that no option in the URL takes it back. It overrules `ignoreTLS` and `opportunisticTLS`.
    ...(guardsLogin && { requireTLS: true }),
  });

  async function send(mail: Mail, signal?: AbortSignal): Promise<Recipients> {
    const { id, to, cc = [], bcc = [], replyTo, except = [], subject, text, html, attachment } = mail;
    const wanted = new Map([...to, ...cc, ...bcc].map(({ address }) => [comparable(address), address]));
    const final = (mail.refused ?? []).filter(
      ({ address, code }) => code >= 500 && wanted.has(comparable(address)),
    );
    for (const address of [...except, ...final.map(({ address }) => address)])
      wanted.delete(comparable(address));
    const recipients = [...wanted.values()];
    if (recipients.length === 0) return { accepted: [], refused: final };
    try {
      const { rejectedErrors } = await transport.sendMail({
        messageId: `<${id}@${from?.address.split("@").at(-1)}>`,
        envelope: { from: from?.address, to: recipients },
        from,
        to,
        cc,
        replyTo,
        subject: subject.replace(/[\p{Cc}\u2028\u2029]+/gu, " "),
        text,
        html,
        // Keeps out-of-office replies away.
        headers: { "Auto-Submitted": "auto-generated" },
        attachments: attachment && [
          {
            filename: attachment.filename,
            contentType: attachment.contentType,
            content: Buffer.isBuffer(attachment.body)
              ? attachment.body
              : Readable.from(attachment.body, { objectMode: false }),
            // Any other encoding may change a text file's line ends.
            contentTransferEncoding: "base64",
          },
        ],
        signal,
      });
      return outcomeOf(recipients, final, rejectedErrors);
    } catch (thrown) {
      if (signal?.aborted) throw thrown;
      const error = thrown as NodemailerError;
      const outcome = outcomeOf(recipients, final, error.rejectedErrors);
      if (outcome.accepted.length === 0) return outcome;
      throw mailError(error, guardsLogin);
    }
  }

  return { send, close: () => transport.close() };
}
