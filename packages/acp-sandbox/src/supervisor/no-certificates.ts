// Takes the place of node-forge in the supervisor's bundle. The runtime needs it only to open TLS connections,
// which we never ask for, and loading it is a large part of a sandbox's start.
export default { asn1: {}, pki: {} };
