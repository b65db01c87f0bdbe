export function isJavaScript(file: string): boolean {
  return /\.[cm]?js$/i.test(file);
}

export function isBatchFile(file: string): boolean {
  return /\.(?:cmd|bat)$/i.test(file);
}

export function isWindowsProgram(file: string): boolean {
  return /\.(?:exe|com)$/i.test(file);
}
