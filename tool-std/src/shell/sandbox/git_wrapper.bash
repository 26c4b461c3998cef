# Stands in for `git`, so that a checkout succeeds although it cannot change a protected file.
#
# For the time of a checkout, the protected paths lie outside a sparse checkout, so Git changes only
# their index entries. An entry that then differs from its file stays `skip-worktree`, and commits
# keep it. This is a convenience: the mounts and the checks do the protecting.
#
# The host sets $real_git, and $list to a file with an entry `+PATH` for each protected path and
# `-PATH` for each that is open inside one.

[[ -s $list ]] || exec "$real_git" "$@"
set +eu
shopt -s extglob
arguments=("$@") options=() ignoring=() is_checkout=
while [[ $1 == -* ]]; do
    case $1 in
    -C | -c | --git-dir | --work-tree | --namespace | --config-env) options+=("$1") && shift ;;
    esac
    options+=("$1") && shift
done
run() { exec "$real_git" "$@" "${arguments[@]}"; }
ask() { "$real_git" "${options[@]}" "$@" 2>/dev/null; }

[[ $1 ]] && found=$(ask rev-parse --show-toplevel --absolute-git-dir --show-prefix) || run
{ read -r top; read -r git_dir; read -r prefix; } <<<"$found"
# The entries that the files on disk go with, while the index has others.
record=$git_dir/tool-std-entries
patterns=$git_dir/info/sparse-checkout
marker='# Added by tool-std for the time of one command'

inside() { "$real_git" -C "$top" --git-dir="$git_dir" -c sparse.expectFilesOutsideOfPatterns "$@"; }
mark() { (($# < 2)) || inside update-index "$1" -- "${@:2}"; }
# Prints the pattern for a path with all that is in it, after an optional `!`.
pattern() {
    local path=$2 special
    for special in \\ \* \? \[ ' '; do path=${path//"$special"/\\$special}; done
    printf '%s/%s\n' "$1" "$path" "$1" "$path/**"
}

protected=() opened=()
while IFS= read -rd '' line; do
    case $line in
    "+$top"/*) protected+=("${line#"+$top/"}") ;;
    "-$top"/*) opened+=("${line#"-$top/"}") ;;
    esac
done <"$list"
((${#protected[@]})) || run

declare -A on_disk=() index=() before=() is_marked=() backups=()
[[ -f $record ]] && while IFS= read -rd '' line; do
    [[ -e $top/${line#*$'\t'} ]] && on_disk[${line#*$'\t'}]=${line%%$'\t'*}
done <"$record"

# Sets $ignoring to the settings by which Git also ignores these paths.
ignore() {
    local own path file=$git_dir/tool-std-exclude
    own=$(ask config --path core.excludesFile) || own=${XDG_CONFIG_HOME:-~/.config}/git/ignore
    { cat -- "$own"; echo; for path; do pattern '' "$path"; done; } 2>/dev/null >"$file.$$"
    mv -f "$file.$$" "$file" && ignoring=(-c "core.excludesFile=$file")
}

words=" $(ask config "alias.$1" || echo "$1") ${*:2} "
case $words in
' reset'*' --'@(hard|keep|merge)' '*) is_checkout=1 ;;
' restore'*' '@(--staged|-S)' '* | ' stash '@(list|show)' '*) ;;
' '@(am|bisect|checkout|cherry-pick|clean|merge|pull|rebase|restore|revert|stash|switch)' '*)
    is_checkout=1
    ;;
esac
# A command that names a protected path gets the refusal.
for path in "${protected[@]}"; do
    for word; do [[ $prefix${word#./}/ == "$path"/* && -e $top/$prefix$word ]] && is_checkout=; done
done
if [[ ! $is_checkout || ! -w $git_dir ]]; then
    # A file that the branch does not have must not be added to it.
    ((${#on_disk[@]})) && ignore "${!on_disk[@]}" && run "${ignoring[@]}" -c sparse.expectFilesOutsideOfPatterns
    run
fi

pathspecs=("${protected[@]/#/:(literal)}" "${opened[@]/#/:(literal,exclude)}")
# Fills $index with the entries of the protected files, and $is_marked.
read_index() {
    index=() is_marked=()
    while IFS= read -rd '' line; do
        path=${line#*$'\t'} entry=${line%%$'\t'*}
        [[ $entry == *' 0' ]] && index[$path]=${entry:2}
        [[ $entry == S* ]] && is_marked[$path]=1
    done < <(inside ls-files -zst -- "${pathspecs[@]}")
}
save_record() {
    for path in "${!on_disk[@]}"; do printf '%s\t%s\0' "${on_disk[$path]}" "$path"; done >"$record"
    [[ -s $record ]] || rm -f "$record" "$git_dir/tool-std-exclude"
}
remove_patterns() {
    [[ -f $patterns ]] && sed -i "/^$marker/,\$d" "$patterns" && [[ ! -s $patterns ]] && rm "$patterns"
}
# Leaves marks only on the entries that differ from the disk, and tells the model of new ones.
finish() {
    remove_patterns
    for path in "${!backups[@]}"; do
        [[ -e $top/$path ]] || { mkdir -p "$(dirname "$top/$path")" && cp -p "${backups[$path]}" "$top/$path"; }
        rm "${backups[$path]}"
    done
    read_index
    local current=() stale=()
    for path in "${!index[@]}"; do
        entry=${index[$path]}
        if [[ ! ${on_disk[$path]} ]]; then
            [[ $entry != "${before[$path]}" && (${is_marked[$path]} || ! -e $top/$path) ]] && stale+=("$path")
        elif [[ $entry == "${on_disk[$path]}" || $entry == *" $(inside hash-object -- "$path" 2>/dev/null) "* ]]; then
            current+=("$path") && unset 'on_disk[$path]'
        else
            stale+=("$path")
        fi
    done
    mark --no-skip-worktree "${current[@]}" && mark --skip-worktree "${stale[@]}" && save_record
    for outer in "${protected[@]}"; do
        for path in "${!on_disk[@]}" "${stale[@]}"; do
            [[ $path/ == "$outer"/* && ${index[$path]} != "${before[$path]}" ]] || continue
            echo "note: \`$outer\` is protected, so Git changed it only in the index. Commits keep that" \
                "version, and the user's stays on disk. Tell the user that their Git hides their own" \
                "edits to it until they take the \`skip-worktree\` mark off. They can then restore" \
                "it, or allow such changes with \`--allow-write $top/$outer\`." >&2
            break
        done
    done
}

read_index
for path in "${!index[@]}"; do
    before[$path]=${index[$path]}
    [[ ${is_marked[$path]} ]] || on_disk[$path]=${index[$path]}
    # Git deletes even a marked file if the branch lacks it, and without namespaces nothing stops that.
    [[ -f $top/$path && -w $top/$path ]] && copy=$(mktemp) && cp -p "$top/$path" "$copy" && backups[$path]=$copy
done
# The record comes first, so that the next command cleans up if this one is killed.
save_record
trap finish EXIT
remove_patterns
mkdir -p "$git_dir/info"
[[ $(tail -c1 "$patterns" 2>/dev/null) ]] && echo >>"$patterns"
{
    echo "$marker"
    if [[ $(ask config --bool core.sparseCheckout) != true ]]; then
        echo '*'
        # Otherwise Git would take the user's own marks off.
        while IFS= read -rd '' line; do
            pattern ! "${line:2}"
        done < <(inside ls-files -zt | tr '\0\n' '\n\0' | grep -a ^S | tr '\0\n' '\n\0')
    fi
    for path in "${protected[@]}"; do pattern ! "$path"; done
    for path in "${opened[@]}"; do pattern '' "$path"; done
} >>"$patterns"
if [[ $words == ' stash '@(pop|apply)' '* ]]; then
    # Git writes what a stash changes even outside a sparse checkout, unless the index has it already.
    stash=stash
    for word in "${@:3}"; do [[ $word == -* ]] || stash=$word; done
    [[ $stash == +([0-9]) ]] && stash="stash@{$stash}"
    inside diff-tree -p --binary "$stash^" "$stash" -- "${pathspecs[@]}" 2>/dev/null | inside apply --cached 2>/dev/null
    read_index
fi
mark --skip-worktree "${!index[@]}" || exit
ignore "${protected[@]}"
"$real_git" "${ignoring[@]}" -c core.sparseCheckout -c core.sparseCheckoutCone=false \
    -c index.sparse=false -c sparse.expectFilesOutsideOfPatterns "${arguments[@]}"
