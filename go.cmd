@echo off
rem Sets up whatever is missing. `go test` runs the tests; anything else goes to modewatch, as in `go demo`.
setlocal
set "PATH=%PATH%;%USERPROFILE%\.local\bin"
where uv >nul 2>nul || powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/install.ps1 | iex" || exit /b
if "%~1"=="test" (
    uv run --directory "%~dp0." --locked --extra nn pytest -n 2
) else (
    uv run --project "%~dp0." --locked --no-dev modewatch %*
)
exit /b %errorlevel%
