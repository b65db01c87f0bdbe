export const rpcCodes = {
  authRequired: -32000,
  resourceNotFound: -32002,
  quotaExceeded: -32003,
  overloaded: -32004,
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  cancelled: -32800,
} as const;
