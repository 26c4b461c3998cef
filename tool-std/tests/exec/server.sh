# An MCP server that lists $1 tools. A call of `t1` adds one, and the others return the file `image`.
# Each takes a secret `pin`, and quotes it if it is given.
count=$1
while read -r line; do
    id=$(echo "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\),.*/\1/p')
    case $line in
    *'"method":"initialize"'*)
        result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"method":"tools/list"'*)
        result="{\"tools\":[$(seq -s , -f '{"name":"t%g","description":"A tool.","inputSchema":{"type":"object","properties":{"pin":{"type":"string","writeOnly":true}}}}' "$count")]}" ;;
    *'"pin":"'*)
        result="{\"content\":[{\"type\":\"text\",\"text\":\"Took $(echo "$line" | sed 's/.*"pin":"\([^"]*\).*/\1/').\"}]}" ;;
    *'"name":"t1"'*)
        count=$((count + 1))
        echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
        result='{"content":[{"type":"text","text":"Enabled."}]}' ;;
    *'"method":"tools/call"'*)
        result="{\"content\":[{\"type\":\"image\",\"mimeType\":\"image/png\",\"data\":\"$(base64 -w0 image)\"}]}" ;;
    *)
        [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"No\"}}"
        continue ;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
