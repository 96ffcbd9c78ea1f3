# The choices come from vitrine's table of tools.
function __vitrine_choices
    set -l unfinished (commandline -ct)
    vitrine --complete (commandline -opc)[2..] "$unfinished"
end
complete -c vitrine -n 'count (__vitrine_choices) >/dev/null' -f -a '(__vitrine_choices)'
