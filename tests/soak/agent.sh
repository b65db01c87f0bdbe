# An agent that starts in a millisecond. A prompt is "ACT WORD": it does the act, and says the word back.
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
ask() { send "\"id\":\"$1\",\"method\":\"$1\",\"params\":{\"sessionId\":\"s\",$2}"; }
end_turn() { send "\"id\":$turn,\"result\":{\"stopReason\":\"$1\"}"; }
finish() {
  content="{\"type\":\"text\",\"text\":\"$word\"}"
  update="{\"sessionUpdate\":\"agent_message_chunk\",\"content\":$content}"
  send "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":$update}"
  end_turn end_turn
}

act() {
  case $1 in
    say) finish ;;
    # One child stays in our group, and one leaves the session. Both hold our pipes.
    spawn) sleep 300 & setsid sleep 300 & finish ;;
    terminal) ask terminal/create '"command":"sleep 300 & sleep 300"' ;;
    permission) ask session/request_permission '"toolCall":{"toolCallId":"t"},"options":[{"optionId":"y","name":"Yes","kind":"allow_once"}]' ;;
    crash) exit 3 ;;
    stall) ;;
  esac
}

while IFS= read -r line; do
  id=${line#*\"id\":}
  id=${id%%[,\}]*}
  case $line in
    *'"initialize"'* | *'"session/new"'*) send "\"id\":$id,\"result\":{\"protocolVersion\":1,\"sessionId\":\"s\"}" ;;
    *'"session/prompt"'*)
      turn=$id
      text=${line#*\"text\":\"}
      text=${text%%\"*}
      word=${text#* }
      act "${text%% *}"
      ;;
    *'"session/cancel"'*) end_turn cancelled ;;
    *'"result"'*) finish ;;
  esac
done
