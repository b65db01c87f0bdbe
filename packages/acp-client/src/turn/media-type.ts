// The formats that model providers take, and how a file of each begins.
const formats: readonly [mimeType: string, extensions: RegExp, start: RegExp][] = [
  ["image/png", /\.png$/i, /^\x89PNG\r\n/],
  ["image/jpeg", /\.jpe?g$/i, /^\xff\xd8\xff/],
  ["image/gif", /\.gif$/i, /^GIF8[79]a/],
  ["image/webp", /\.webp$/i, /^RIFF.{4}WEBP/s],
  ["audio/wav", /\.wav$/i, /^RIFF.{4}WAVE/s],
  ["audio/mpeg", /\.mp3$/i, /^(?:ID3[\x02-\x04]|\xff[\xf2\xf3\xfa\xfb])/],
  ["audio/ogg", /\.ogg$/i, /^OggS\0/],
  ["audio/flac", /\.flac$/i, /^fLaC[\0\x80]/],
  ["audio/mp4", /\.m4a$/i, /^.{4}ftypM4A/s],
  ["application/pdf", /\.pdf$/i, /^%PDF-\d/],
];

/** The type that the bytes show, and else the one that the file's name claims. */
export function mediaTypeOf(bytes: Buffer, name = ""): string | undefined {
  const head = bytes.toString("latin1", 0, 16);
  const found =
    formats.find(([, , start]) => start.test(head)) ??
    formats.find(([, extensions]) => extensions.test(name));
  return found?.[0];
}
