# Sourced by .ci/run. `bare_path DIR` fills DIR with links to Python, git and the programs that every
# Unix has, so that PATH=DIR shows what a user who has installed nothing else would get.
bare_path() {
    local program found
    ln -s "$(python3 -c 'import sys; print(sys.executable)')" "$1/python3"
    for program in git sh bash awk sed grep find xargs diff cmp gzip tar \
        basename cat chmod cksum cp cut date dd dirname echo env expand false fold head kill ln ls mkdir \
        mkfifo mktemp mv nohup od paste printf rm rmdir seq sha256sum sleep sort stty tail tee test timeout \
        touch tr true uname uniq wc yes; do
        if found=$(type -P "$program"); then
            ln -s "$found" "$1/$program"
        fi
    done
}
