@echo off
rem Finds or fetches a Python, with which the program folder installs Truemark and opens this pack.
setlocal
set "TRUEMARK_HOME=%LOCALAPPDATA%\truemark-pack"
if not exist "%~dp0program\install_and_open.py" (
    echo Please extract the whole folder first, and start from there.
    goto failed
)

for %%P in ("py -3.13" "py -3.12" "py -3.11" "py -3" "python") do (
    %%~P -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>nul && set "PYTHON=%%~P" && goto launch
)

set "UV_UNMANAGED_INSTALL=%TRUEMARK_HOME%\uv"
set "UV_PYTHON_INSTALL_DIR=%TRUEMARK_HOME%\uv"
if not exist "%TRUEMARK_HOME%\uv\uv.exe" (
    echo Fetching Python, with the installer uv.
    powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/install.ps1 | iex"
)
set PYTHON="%TRUEMARK_HOME%\uv\uv.exe" run --no-project --python 3.12 python

:launch
%PYTHON% -I "%~dp0program\install_and_open.py" "%TRUEMARK_HOME%"
if %errorlevel% equ 0 exit /b 0

:failed
echo Truemark stopped with an error. README.txt says what to do.
pause
exit /b 1
