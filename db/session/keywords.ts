// What becomes of each parameter of a database URL. Any other is a setting of the server, such as `search_path`.

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** postgres.js reads these itself. */
export const DRIVER = words(`
  host port user password dbname channel_binding require_auth sslnegotiation
  prepare max_pipeline max min idle_timeout max_lifetime queue_timeout query_timeout cancel_timeout keep_alive
  backoff scheduler fetch_types infer debug publications slot`);

/** Read by `readAddress` and `readTls`. */
export const OWN = words(`
  hostaddr passfile options connect_timeout keepalives keepalives_idle target_session_attrs
  ssl sslmode requiressl sslrootcert sslcert sslkey sslpassword sslcrl sslsni sslcertmode
  ssl_min_protocol_version ssl_max_protocol_version
  schema pgbouncer statement_cache_size sslaccept sslidentity server_settings`);

/** They tune another driver's pool or sockets, or label a URL. None bears on security or on results. */
export const IGNORED = words(`
  application_name fallback_application_name client_encoding keepalives_interval keepalives_count tcp_user_timeout
  load_balance_hosts sslcompression sslkeylogfile krbsrvname gsslib gssdelegation max_protocol_version authtype tty
  connection_limit pool_timeout socket_timeout max_connection_lifetime max_idle_connection_lifetime
  supa workaround pool_mode uselibpqcompat`);

interface Refusal {
  why: string;
  /** The values that ask for nothing. */
  unless?: RegExp;
}

const PASSWORD_ONLY = { why: "Signalbox signs in by a password or a client certificate" };

/** To ignore one of these would connect elsewhere, or less safely, than the URL says. */
export const REFUSED = new Map<string, Refusal>([
  ["service", { why: "Signalbox reads no service file. Put the service's values in the URL" }],
  ["replication", { why: "Signalbox needs an ordinary connection", unless: /^(false|off|no|0)$/i }],
  ["gssencmode", { why: "Signalbox encrypts with TLS only. Use sslmode", unless: /^(disable|prefer)$/ }],
  ["requirepeer", { why: "Signalbox cannot tell which user runs the server" }],
  ["sslcrldir", { why: "name one file of revoked certificates with sslcrl" }],
  [
    "sslcertmode",
    { why: "Signalbox cannot tell whether the server asked for a certificate", unless: /^(disable|allow)$/ },
  ],
  ["min_protocol_version", { why: "Signalbox speaks protocol 3.0", unless: /^3\.0$/ }],
  [
    "target_session_attrs",
    { why: "Signalbox needs the primary", unless: /^(any|read-write|primary|prefer-standby)$/ },
  ],
  ...[
    ...words(
      "oauth_issuer oauth_client_id oauth_client_secret oauth_scope scram_client_key scram_server_key",
    ),
  ].map((name): [string, Refusal] => [name, PASSWORD_ONLY]),
]);
