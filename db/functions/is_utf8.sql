-- A SQL_ASCII database stores any bytes, but sends a node only UTF-8. One job with others would fail every claim that
-- met it. This is inlined, so a UTF8 database never works out the value.
create or replace function signalbox.is_utf8(value text) returns boolean language sql stable as $$
  select pg_catalog.getdatabaseencoding() = 'UTF8' or value ~ (
    E'^(?:[\\x01-\\x7f]|(?:[\\xc2-\\xdf]|\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef][\\x80-\\xbf]'
    '|(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3][\\x80-\\xbf])[\\x80-\\xbf])[\\x80-\\xbf])*$')
$$;
